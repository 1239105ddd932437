(* leaks FAULT[,FAULT...] leaky|fixed ROUNDS [serve]. A round leaks 64 kB for each fault, beside work
   that leaks nothing. With serve it pauses after each, and waits for the end of its input. *)
open Bigarray

external malloc_and_fill : int -> bool -> unit = "leaks_malloc"

let is_fixed = Sys.argv.(2) = "fixed"
let table : (int, string) Hashtbl.t = Hashtbl.create 16 (* @table *)
let callbacks : (unit -> int) Queue.t = Queue.create () (* @callbacks *)
let buffers : (char, int8_unsigned_elt, c_layout) Array1.t Queue.t = Queue.create () (* @buffers *)
let slices = Array.make 1 [] (* @slices *)
let survivors = Array.make 1 []
let recent = Array.make 200 []

let[@inline never] remember round =
  for key = 64 * round to (64 * round) + 63 do
    Hashtbl.replace table key (Bytes.unsafe_to_string (Bytes.create 1000)); (* @table_line *)
    if is_fixed then Hashtbl.remove table (key - 64)
  done

let[@inline never] watch () =
  for _ = 1 to 64 do
    let request = Array.make (Sys.opaque_identity 125) 0 in (* @callbacks_line *)
    Queue.push (fun () -> Array.length request) callbacks (* @closure *)
  done;
  if is_fixed then Queue.clear callbacks

let[@inline never] stage () =
  let buffer = Array1.create char c_layout 65536 in (* @buffers_line *)
  Array1.fill buffer 'x';
  Queue.push buffer buffers;
  if is_fixed then ignore (Queue.pop buffers)

(* Half of the buffers die young, and half in the major heap. *)
let[@inline never] keep_header round =
  let buffer = Array1.create char c_layout 65536 in (* @slices_line *)
  Array1.fill buffer 'x';
  let header = if is_fixed then Array1.create char c_layout 16 else Array1.sub buffer 0 16 in
  if is_fixed then Array1.blit (Array1.sub buffer 0 16) header;
  if round land 1 = 0 then Gc.minor ();
  ignore (Sys.opaque_identity buffer);
  slices.(0) <- header :: slices.(0)

(* Its slices outlive it, but not for long. *)
let[@inline never] scratch round =
  let buffer = Array1.create char c_layout 65536 in (* @scratch *)
  recent.(round mod 8) <- [ Obj.repr (Array1.sub buffer 0 16) ];
  for i = 8 to 199 do recent.(i) <- List.init 10 Obj.repr done

let[@inline never] swell () =
  let all = Array.init 1_000_000 (fun i -> Array.make 7 i) in
  survivors.(0) <- List.init 10_000 (fun i -> all.(100 * i))

(* 64 MB of small blocks come and go, late in the run. *)
let[@inline never] spike () =
  Unix.sleepf 1.;
  ignore (Sys.opaque_identity (Array.init 1_000_000 (fun i -> Array.make 7 i)));
  Gc.full_major ()

let () =
  let faults = String.split_on_char ',' Sys.argv.(1) and serves = Array.length Sys.argv > 4 in
  if List.mem "fragmentation" faults then begin
    Gc.set { (Gc.get ()) with max_overhead = 1_000_000 };
    swell ();
    if is_fixed then Gc.compact ()
  end;
  if List.mem "spike" faults then spike ();
  if List.mem "shrinking" faults then survivors.(0) <- List.init 1000 (fun i -> Array.make 200 i);
  for round = 0 to 7 do scratch round done; (* which fills its ring *)
  if serves then print_endline "ready";
  for round = 1 to int_of_string Sys.argv.(3) do
    scratch round;
    List.iter
      (function
        | "table" -> remember round
        | "callbacks" -> watch ()
        | "buffers" -> stage ()
        | "slices" -> keep_header round
        | "malloc" -> malloc_and_fill 65536 is_fixed
        | "shrinking" -> survivors.(0) <- List.tl survivors.(0)
        | _ -> ())
      faults;
    if round mod 50 = 0 then Gc.major ();
    Unix.sleepf (if serves then 0.002 else 0.0005)
  done;
  if List.mem "statm" faults then print_endline (input_line (open_in "/proc/self/statm"));
  if serves then ignore (input_line stdin)
