(* Lists the library and never mentions it. *)
let () =
  Gc.compact ();
  print_string "linked"
