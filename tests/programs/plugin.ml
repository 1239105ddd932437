let one = Sys.opaque_identity 1
let at_load = if one > 0 then (one, one, one, one) else exit 1 (* @at_load *)

let[@inline never] steps count =
  for i = 1 to count do
    ignore (Sys.opaque_identity (i, i, i)); (* @triple *)
    ignore (Sys.opaque_identity (Bytes.create 20)) (* @bytes *)
  done

let () = steps 500_000
