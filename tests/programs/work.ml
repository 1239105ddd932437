(* 3 words a step from OCaml, and 5 from C. *)
let[@inline never] steps count =
  for i = 1 to count do
    ignore (Sys.opaque_identity (i, i)); (* @pair *)
    ignore (Sys.opaque_identity (Array.make 4 i)) (* @array *)
  done
