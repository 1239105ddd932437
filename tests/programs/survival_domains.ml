(* Three domains each allocate [rounds] pairs of 3 words and keep every tenth, past their own end
   and through a compaction. *)

let rounds = 1_000_000
let[@inline never] offer slots i pair = if i mod 10 = 0 then slots.(i / 10) <- pair

let work () =
  let slots = Array.make (rounds / 10) (0, 0) in
  for i = 0 to rounds - 1 do
    offer slots i (i, i) (* @tenth *)
  done;
  slots

let () =
  let kept = List.init 3 (fun _ -> Domain.spawn work) |> List.map Domain.join in
  Gc.compact ();
  Gc.full_major ();
  ignore (Sys.opaque_identity kept)
