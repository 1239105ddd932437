(* 120,000 words at an even pace, too few for a collection. *)
let () =
  for i = 1 to 20 do
    for j = 1 to 2000 do
      ignore (Sys.opaque_identity (i, j))
    done;
    Unix.sleepf 0.05
  done
