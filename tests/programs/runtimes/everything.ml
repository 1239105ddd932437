(* Uses each part of the runtime that the agent wraps, and can end in each way. *)
external call_back : (unit -> unit) -> (unit -> unit -> unit) -> (unit -> unit -> unit -> unit) -> unit
  = "everything_call_back"
external seven : int -> int -> int -> int -> int -> int -> int -> int = "none" "everything_seven"
external use_roots : unit -> unit = "everything_use_roots"
external shut_down : unit -> unit = "everything_shut_down"

(* Unix._exit, which 4.11 lacks. *)
module Unix = struct let _exit : int -> unit = exit include Unix end

let keep x = ignore (Sys.opaque_identity x)

let collect () =
  Gc.finalise ignore (Bytes.create 8);
  Gc.finalise_last ignore (Bytes.create 8);
  keep (List.init 300_000 Fun.id);
  Gc.minor ();
  keep (Gc.major_slice 0);
  Gc.major ();
  Gc.full_major ();
  Gc.compact ();
  Gc.set (Gc.get ());
  keep (Gc.stat ())

let rec overflow depth = 1 + overflow (depth + 1)

let cross_to_c () =
  call_back (fun () -> ()) (fun () () -> ()) (fun () () () -> ());
  keep (seven 1 1 1 1 1 1 1);
  use_roots ();
  keep (Int64.of_string "1");
  keep (Bigarray.(Array1.create char c_layout 1000));
  keep (Marshal.from_string (Marshal.to_string (Array.make 1000 0) []) 0);
  keep (Marshal.to_string collect [ Closures ]);
  keep (int_of_string_opt "");
  print_newline ();
  Gc.set { (Gc.get ()) with stack_limit = 100_000 };
  try keep (overflow 0) with Stack_overflow -> ()

let use_signals () =
  Sys.set_signal Sys.sigusr1 Signal_ignore;
  keep (Unix.sigprocmask SIG_BLOCK []);
  keep (Thread.sigmask SIG_BLOCK [])

(* The main thread never yields, so only the tick can let the other one run. *)
let be_preempted () =
  let has_run = ref false in
  let thread = Thread.create (fun () -> has_run := true) () in
  while not !has_run do keep (ref 0) done;
  Thread.join thread

let use_memprof () =
  keep (Gc.Memprof.start ~sampling_rate:0.01 Gc.Memprof.null_tracker);
  Work.steps 1000;
  Gc.Memprof.stop ()

let finish = function
  | "all" -> collect (); cross_to_c (); use_signals (); be_preempted (); use_memprof ()
  | "return" -> Work.steps 1_000_000
  | "shutdown" -> at_exit (fun () -> Work.steps 500_000); Work.steps 500_000; shut_down ()
  | "_exit" -> Unix._exit 0
  | "execv" -> Unix.execv "/bin/true" [| "true" |]
  | "execve" -> Unix.execve "/bin/true" [| "true" |] [||]
  | "execvp" -> Unix.execvp "true" [| "true" |]
  | "execvpe" -> Unix.execvpe "true" [| "true" |] [||]
  | other -> invalid_arg other
