(* Process trees. Each shape does 1,000,000 steps of Work in all. *)
external exit_at_once : int -> 'a = "stub_exit_at_once"
external close_all : unit -> unit = "stub_close_all"

let child steps ending = match Unix.fork () with 0 -> Work.steps steps; ending () | _ -> ()

let children () =
  Work.steps 100_000;
  child 150_000 (fun () -> exit 0);
  child 200_000 (fun () -> exit_at_once 0);
  child 250_000 (fun () -> Unix.kill (Unix.getpid ()) Sys.sigkill);
  child 50_000 (fun () -> Unix.execv Sys.executable_name [| "family"; "steps"; "50000" |]);
  Work.steps 200_000;
  for _ = 1 to 4 do ignore (Unix.wait ()) done

(* The parent is gone before the daemon does anything. *)
let daemon ~then_ =
  let parent_alive, held = Unix.pipe () in
  if Unix.fork () = 0 then begin
    ignore (Unix.setsid ());
    Unix.close held;
    ignore (Unix.read parent_alive (Bytes.create 1) 0 1);
    if Unix.fork () = 0 then begin
      close_all ();
      Work.steps 1_000_000;
      then_ ()
    end
  end

let serve_until_told pid_file fifo () =
  let out = open_out pid_file in
  Printf.fprintf out "%d" (Unix.getpid ());
  close_out out;
  ignore (input_line (open_in fifo));
  Work.steps 1_000_000;
  Sys.remove pid_file

let () =
  match List.tl (Array.to_list Sys.argv) with
  | [ "steps"; count ] -> Work.steps (int_of_string count)
  | [ "children" ] -> children ()
  | [ "becomes"; script ] -> Work.steps 1_000_000; Unix.execve "/bin/sh" [| "sh"; "-c"; script |] [||]
  | [ "daemon" ] -> daemon ~then_:ignore
  | [ "service"; pid_file; fifo ] -> daemon ~then_:(serve_until_told pid_file fifo)
  | _ -> assert false
