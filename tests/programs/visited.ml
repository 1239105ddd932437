(* A program to attach to. It answers each line of its input with one line, and in between it waits
   in a system call. Any wrong result or unexpected error ends it with status 2. *)

external wait_in : string -> bool = "visited_wait_in"
external spin_in_c : unit -> unit = "visited_spin_in_c"
external chain_hook : unit -> unit = "visited_chain_hook"
external hook_calls : unit -> int = "visited_hook_calls"
external stall_next_collection : unit -> unit = "visited_stall_next_collection"
external forbid_sockets : unit -> unit = "visited_forbid_sockets"

let[@inline never] triples count =
  for i = 1 to count do
    ignore (Sys.opaque_identity (i, i, i)) (* @triple *)
  done

(* Keeps integers, floats and flags in registers, and allocates. *)
let[@inline never] check_registers () =
  let a = ref 1 and b = ref 2 and c = ref 3 and x = ref 0.5 and y = ref 1.5 in
  for i = 1 to 10_000 do
    let first, second = Sys.opaque_identity (i, !a) in
    a := second + first;
    b := !b + (2 * first);
    if !b > !a then c := !c + 1;
    x := !x +. float first;
    y := !y -. float first
  done;
  assert (!a = 50_005_001 && !b = 100_010_002 && !c = 10_003);
  assert (!x = 50_005_000.5 && !y = -50_004_998.5)

(* The collector waits with the array promoted, and not yet counted as such. *)
let[@inline never] stall_in_collection () =
  let promoted = Array.make 200 0 in
  stall_next_collection ();
  Gc.minor ();
  ignore (Sys.opaque_identity promoted)

let[@inline never] large_array words =
  ignore (Sys.opaque_identity (Array.make (words - 1) 0)) (* @large *)

let is_busy = ref false
let workers = ref []
let plugin_work : (int -> unit) ref = ref ignore

let or_exit work =
  try work ()
  with error ->
    prerr_endline (Printexc.to_string error);
    exit 2

let in_background work = ignore (Thread.create or_exit work)

let keep_busy work =
  is_busy := true;
  let repeat () = while !is_busy do work (); Thread.yield () done in
  workers := Thread.create or_exit repeat :: !workers

let commands : (string * (string -> unit)) list ref = ref []

let obey command argument =
  match command with
  | "ping" -> ()
  | "triples" -> triples (int_of_string argument)
  | "busy" -> keep_busy check_registers
  | "threads" -> keep_busy (fun () -> Thread.join (Thread.create or_exit check_registers))
  | "rest" -> is_busy := false; List.iter Thread.join !workers; workers := []
  | "wait" -> in_background (fun () -> assert (wait_in argument))
  | "wait_here" -> assert (wait_in argument)
  | "spin_in_c" -> in_background spin_in_c
  | "load" -> Dynlink.loadfile argument
  | "plugin" -> !plugin_work (int_of_string argument)
  | "chain_hook" -> chain_hook ()
  | "collect" -> let before = hook_calls () in Gc.minor (); assert (hook_calls () > before)
  | "stall" -> stall_in_collection ()
  | "large" -> large_array (int_of_string argument)
  | "major" -> Gc.full_major ()
  | "forbid_sockets" -> forbid_sockets ()
  | "fork" -> if Unix.fork () > 0 then while true do Unix.sleep 1000 done
  | "exec" -> Unix.execv argument [| argument |]
  | "await_signal" ->
      let is_signalled = ref false in
      Sys.set_signal Sys.sigusr1 (Signal_handle (fun _ -> is_signalled := true));
      print_endline "0";
      (try ignore (Unix.select [] [] [] (-1.)) with Unix.Unix_error (EINTR, _, _) -> ());
      Unix.sleepf 0.;
      assert !is_signalled
  | _ -> List.assoc command !commands argument

let main () =
  print_endline "0";
  try
    while true do
      Scanf.sscanf (read_line ()) "%s %s" obey;
      print_endline (string_of_int (Unix.getpid ()))
    done
  with End_of_file -> exit 0
