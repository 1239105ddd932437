let fields = List.init 10 (fun i -> ("key" ^ string_of_int i, "value"))

let () =
  for i = 1 to 100_000 do
    let sum = Codec.checksum (Codec.encode fields) in
    ignore (Sys.opaque_identity Codec.(Inner.wrap sum |*@ i))
  done;
  if Sys.getenv_opt "CRASH" <> None then failwith "asked to"
