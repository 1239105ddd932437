(* What programs do that a sampler could disturb, or be misled by. Each prints what it saw. *)

let[@inline never] spin rounds =
  let x = ref 1 in
  for _ = 1 to rounds do x := (!x * 31 + 7) land 0xffffff done;
  ignore (Sys.opaque_identity !x)

let[@inline never] repeat seconds step =
  let until = Sys.time () +. seconds in
  while Sys.time () < until do step () done

let[@inline never] busy seconds = repeat seconds (fun () -> spin 100_000); Sys.opaque_identity ()

(* Lazy, so that habits which do not use it have no page faults to outweigh. *)
let kept = lazy (Array.make 300_000 [])
let[@inline never] churn () =
  let kept = Lazy.force kept in
  for i = 1 to 5_000 do kept.(Random.int (Array.length kept)) <- [ i; i; i ] done

let select () =
  let interrupted = ref 0 and idle, _ = Unix.pipe () in
  repeat 0.5 (fun () ->
    spin (Random.int 10_000);
    try ignore (Unix.select [ idle ] [] [] 1e-5)
    with Unix.Unix_error (EINTR, _, _) -> incr interrupted);
  Printf.printf "%d interrupted" !interrupted

let own_profiler () =
  let ticks = ref 0 in
  Sys.set_signal Sys.sigprof (Signal_handle (fun _ -> incr ticks));
  ignore (Unix.setitimer ITIMER_PROF { it_interval = 0.02; it_value = 0.02 });
  repeat 0.4 (fun () -> spin 100_000; ignore (Sys.opaque_identity (ref 0)));
  print_int !ticks

let own_sigurg () =
  let heard = ref 0 in
  busy 0.1;
  let former = Sys.signal Sys.sigurg (Signal_handle (fun _ -> incr heard)) in
  repeat 0.1 churn;
  Printf.printf "%d heard, default %b" !heard (former = Signal_default)

let[@inline never] while_blocked () = busy 0.3; List.length (Unix.sigpending ())
let[@inline never] after_unblocking () = busy 0.1; 0

let masks () =
  let former = Unix.sigprocmask SIG_BLOCK (List.init 31 succ) in
  let pending = while_blocked () in
  ignore (Unix.sigprocmask SIG_SETMASK former);
  Printf.printf "%d pending" (pending + after_unblocking ())

let rec endless depth = 1 + endless (depth + 1)

let overflow () =
  Gc.set { (Gc.get ()) with stack_limit = 100_000 };
  repeat 0.2 (fun () -> try ignore (endless 0); exit 1 with Stack_overflow -> ());
  print_string "caught"

let[@inline never] rec ping depth = if depth = 0 then (busy 0.1; 0) else 1 + pong (depth - 1)
and[@inline never] pong depth = 1 + ping depth

let[@inline never] in_child () = busy 0.2; 0

let fork () =
  match Unix.fork () with
  | 0 -> ignore (in_child ()); Unix.execv "/bin/sh" [| "sh"; "-c"; "exit 7" |]
  | child -> print_string (if snd (Unix.waitpid [] child) = WEXITED 7 then "7" else "other")

(* Every descriptor becomes one file, which nobody may then read or close. *)
let descriptors () =
  repeat 0.05 churn;
  let file = Unix.openfile Sys.executable_name [ O_RDONLY ] 0 in
  let numbers = Array.to_list (Sys.readdir "/proc/self/fd") |> List.map int_of_string in
  let all = List.filter (( < ) 2) numbers |> List.map (fun n : Unix.file_descr -> Obj.magic n) in
  List.iter (Unix.dup2 file) all;
  repeat 0.1 churn;
  Printf.printf "read %d" (List.fold_left (fun sum each -> sum + Unix.lseek each 0 SEEK_CUR) 0 all)

let[@inline never] throw depth = if depth >= 0 then raise Exit else 0
let[@inline never] throw_bare depth = if depth >= 0 then raise_notrace Exit else 0
let[@inline never] catch run = try 1 + run 1 with Exit | Failure _ -> 0

let raises () =
  Printexc.record_backtrace true;
  repeat 0.25 (fun () ->
    for _ = 1 to 1000 do
      ignore (catch throw + catch throw_bare + catch (fun _ -> int_of_string "x"))
    done)

let value () = List.init 10 (fun i -> (i, string_of_int i))
let one = value () and other = value ()
let[@inline never] compares () = for _ = 1 to 9999 do ignore (Sys.opaque_identity (compare one other)) done
let[@inline never] hashes () = for _ = 1 to 9999 do ignore (Sys.opaque_identity (Hashtbl.hash one)) done
let[@inline never] stores () = let kept = Lazy.force kept in for i = 1 to 99999 do kept.(i) <- [] done

let count_lines path prefix =
  let channel = open_in path and count = ref 0 and length = String.length prefix in
  (try
     while true do
       let line = input_line channel in
       if String.length line >= length && String.sub line 0 length = prefix then incr count
     done
   with End_of_file -> close_in channel);
  !count

let timers () = count_lines "/proc/self/timers" "ID:"

let many_threads () =
  for _ = 1 to 100 do Thread.join (Thread.create spin 100_000) done;
  (* A thread that has been joined may not have ended yet. *)
  let until = Unix.time () +. 30. in
  while timers () > 1 && Unix.time () < until do Thread.delay 0.001 done;
  Printf.printf "%d timers" (timers ())

(* Collects until it has had a timer and lost it again. *)
let outlive () =
  let wait_for wanted =
    let until = Unix.time () +. 60. in
    while timers () <> wanted && Unix.time () < until do churn () done;
    Printf.printf "%d timers\n%!" (timers ()) in
  print_endline "started";
  wait_for 1;
  wait_for 0

let touch_pages () =
  let pages = int_of_string Sys.argv.(2) in
  let bytes = Bigarray.(Array1.create char c_layout (pages * 4096)) in
  for page = 0 to pages - 1 do bytes.{page * 4096} <- 'x' done

let promote_pages () =
  let rec grow cells list = if cells = 0 then list else grow (cells - 1) (cells :: list) in
  ignore (Sys.opaque_identity (grow (int_of_string Sys.argv.(2) * 4096 / 24) []))

let () =
  match Sys.argv.(1) with
  | "select" -> select ()
  | "own-profiler" -> own_profiler ()
  | "own-sigurg" -> own_sigurg ()
  | "masks" -> masks ()
  | "overflow" -> overflow ()
  | "deep" -> print_int (ping 100_000)
  | "fork" -> fork ()
  | "descriptors" -> descriptors ()
  | "raises" -> raises ()
  | "runtime" -> List.iter (repeat 0.2) [ compares; hashes; stores ]
  | "collect" -> repeat 1.2 (fun () -> churn (); spin 300_000)
  | "many-threads" -> many_threads ()
  | "outlive" -> outlive ()
  | "forever" -> print_endline "started"; repeat 600. churn
  | "touch" -> touch_pages ()
  | "touch-in-thread" -> Thread.join (Thread.create touch_pages ())
  | "touch-in-child" -> if Unix.fork () = 0 then touch_pages () else ignore (Unix.wait ())
  | "promote" -> promote_pages ()
  | _ -> exit 2
