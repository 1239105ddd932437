let pairs count =
  for i = 1 to count do
    ignore (Sys.opaque_identity (i, i))
  done
