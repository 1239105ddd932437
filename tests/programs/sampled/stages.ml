(* Two stages take turns, and allocate at the same site. [scan] allocates 600 times as much, from
   deep in a mutual recursion. [render] allocates 1,200,000 words in eight brief bursts. *)
let rec walk f = function [] -> [] | x :: rest -> let y = f x in y :: skip f rest
and[@inline never] skip f list = Sys.opaque_identity (walk f list)

let tokens = List.init 600 Fun.id
let[@inline never] scan list = walk (fun i -> ignore (Sys.opaque_identity (List.rev tokens)); i) list
let[@inline never] render list = Sys.opaque_identity (List.rev list)

let () =
  let pages = List.init 8 (fun _ -> render (scan (List.init 50_000 Fun.id))) in
  ignore (Sys.opaque_identity pages)
