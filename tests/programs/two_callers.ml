(* [three] and [one] allocate through the same library function, 3 to 1, in an irregular order. *)

let[@inline never] shared n = List.length (Sys.opaque_identity (List.init n Fun.id)) (* @shared *)
let[@inline never] three n = 1 + shared n
let[@inline never] one n = 2 + shared n

let () =
  let state = Random.State.make [| 1 |] in
  for _ = 1 to 50_000 do
    let turn = Random.State.int state 4 and n = 50 + Random.State.int state 100 in
    for call = 0 to 3 do
      ignore (if call = turn then one n else three n)
    done
  done
