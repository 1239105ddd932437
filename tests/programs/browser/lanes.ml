(* A second domain first computes without allocating, and then keeps the collector busy. *)
let is_done = Atomic.make false

let () =
  let other =
    Domain.spawn (fun () ->
        while not (Atomic.get is_done) do
          Domain.cpu_relax ()
        done;
        let kept = List.init 1_000_000 ref in
        Gc.full_major ();
        ignore (Sys.opaque_identity kept))
  in
  Unix.sleepf 0.4;
  Atomic.set is_done true;
  Domain.join other
