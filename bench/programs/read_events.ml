(* Usage: read_events PROGRAM ARGUMENT...
   Runs an OCaml 5 program with runtime events on, and reads them all from outside. *)

let () =
  Unix.putenv "OCAML_RUNTIME_EVENTS_START" "1";
  Unix.putenv "OCAML_RUNTIME_EVENTS_DIR" (Filename.get_temp_dir_name ());
  let command = Array.sub Sys.argv 1 (Array.length Sys.argv - 1) in
  let pid = Unix.create_process command.(0) command Unix.stdin Unix.stdout Unix.stderr in
  let phases = ref 0 and cursor = ref None in
  let callbacks = Runtime_events.Callbacks.create ~runtime_end:(fun _ _ _ -> incr phases) () in
  let rec follow () =
    Unix.sleepf 0.05;
    (try
       if Option.is_none !cursor then
         cursor := Some (Runtime_events.create_cursor (Some (Filename.get_temp_dir_name (), pid)))
     with Failure _ -> ());
    Option.iter (fun cursor -> ignore (Runtime_events.read_poll cursor callbacks None)) !cursor;
    match Unix.waitpid [ WNOHANG ] pid with
    | 0, _ -> follow ()
    | _, WEXITED 0 when !phases > 0 -> ()
    | _ -> failwith "the program failed, or no event was read"
  in
  follow ()
