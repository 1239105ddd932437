(* [churn] allocates nine words in ten and keeps none; [remember] keeps all it allocates, inside a
   library's table. It rests for several minor collections at a time, so that what those cost without
   it is measured, whatever the machine. The argument adds a third kind of GC work. *)

module Ints = Set.Make (Int)

let table = Hashtbl.create 16

let[@inline never] churn i =
  let set = ref Ints.empty in
  for k = 0 to 3 do
    set := Ints.add (i + k) !set (* @churn *)
  done;
  Ints.cardinal !set

let[@inline never] remember i = Hashtbl.add table i i; i (* @remember *)
let[@inline never] tidy () = Gc.full_major (); 0 (* @full_major *)
let[@inline never] squeeze () = Gc.compact (); 0 (* @compact *)
let[@inline never] resize words = Gc.set { (Gc.get ()) with minor_heap_size = words }; 0 (* @set *)
let[@inline never] buffer () = Bigarray.(Array1.dim (Array1.create char c_layout 1_000_000)) (* @bigarray *)

let () =
  let extra = if Array.length Sys.argv > 1 then Sys.argv.(1) else "" in
  for i = 1 to 400_000 do
    ignore (churn i);
    if i / 25_000 mod 2 = 0 then ignore (remember i + remember (-i));
    if extra = "explicit" && i mod 100_000 = 0 then ignore (tidy () + squeeze () + resize (i + 4096));
    if extra = "off-heap" && i mod 1000 = 0 then ignore (buffer ())
  done
