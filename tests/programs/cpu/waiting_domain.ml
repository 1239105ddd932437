(* The first domain holds the heap and waits, so its backup thread has to collect for it. *)
let kept = Array.init 500_000 (fun i -> [ i ])

let collect () =
  let until = Sys.time () +. 0.6 in
  while Sys.time () < until do Gc.full_major () done

let () = Domain.join (Domain.spawn collect); ignore (Sys.opaque_identity kept)
