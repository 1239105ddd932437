(* Four lines that each allocate [rounds] pairs of 3 words, and keep none, 1 in 100, 1 in 10 or all
   of them to the end. A fifth keeps its pairs for a while. With "compact", the heap is compacted
   while they are all held. *)

let rounds = 1_000_000
let slots every = Array.make (rounds / every) (0, 0)
let hundredth = slots 100 and tenth = slots 10 and all = slots 1 and dropped = slots 4

let[@inline never] offer slots every i pair =
  if every > 0 && i mod every = 0 then slots.(i / every) <- pair

let () =
  for i = 0 to rounds - 1 do
    offer [||] 0 i (i, i); (* @none *)
    offer hundredth 100 i (i, i); (* @hundredth *)
    offer tenth 10 i (i, i); (* @tenth *)
    offer all 1 i (i, i); (* @all *)
    offer dropped 4 i (i, i) (* @dropped *)
  done;
  if Array.mem "compact" Sys.argv then Gc.compact () else Gc.full_major ();
  Array.fill dropped 0 (Array.length dropped) (0, 0);
  Gc.full_major ();
  ignore (Sys.opaque_identity (hundredth, tenth, all))
