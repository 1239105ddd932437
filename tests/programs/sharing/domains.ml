let work () =
  for i = 1 to 1_000_000 do
    ignore (Sys.opaque_identity (i, i))
  done

let () =
  let other = Domain.spawn work in
  work ();
  Domain.join other
