(* Keeps workers checking a heap that they churn, while it starts children and reaps them both in a
   SIGCHLD handler and in a wait loop. Answers each line with what it has done, or exits with 1 at
   the first thing that it did not cause itself. *)
let fail message = prerr_endline message; Unix._exit 1
let rounds = Atomic.make 0
let started = Atomic.make 0
let reaped = Atomic.make 0
let signals = Atomic.make 0
let child_status = 42

let work () =
  let rows = Array.init 20_000 (fun i -> List.init 8 (fun j -> i + j)) in
  while true do
    for i = 0 to Array.length rows - 1 do
      if List.fold_left ( + ) 0 rows.(i) <> (8 * i) + 28 then fail "the heap changed";
      if i land 7 = Atomic.get rounds land 7 then rows.(i) <- List.init 8 (fun j -> i + j)
    done;
    Atomic.incr rounds;
    Unix.sleepf 0.001
  done

let rec reap flags =
  match Unix.waitpid flags (-1) with
  | 0, _ | (exception Unix.Unix_error (ECHILD, _, _)) -> ()
  | exception Unix.Unix_error (EINTR, _, _) -> reap flags
  | _, WEXITED status when status = child_status -> Atomic.incr reaped; reap flags
  | _ -> fail "wait gave a stranger"

let on_child _ =
  if Atomic.fetch_and_add signals 1 >= Atomic.get started then fail "a SIGCHLD came from a stranger";
  reap [ WNOHANG ]

let breed () =
  while true do
    Atomic.incr started;
    let command = [| "sh"; "-c"; Printf.sprintf "exit %d" child_status |] in
    ignore (Unix.create_process "/bin/sh" command Unix.stdin Unix.stdout Unix.stderr);
    reap [];
    try Unix.sleepf 0.02 with Unix.Unix_error (EINTR, _, _) -> ()
  done

let main spawn =
  Sys.set_signal Sys.sigchld (Signal_handle on_child);
  ignore (Thread.create breed ());
  ignore (Thread.create work ());
  spawn work;
  while true do
    ignore (input_line stdin);
    Printf.printf "%d %d\n%!" (Atomic.get rounds) (Atomic.get reaped)
  done
