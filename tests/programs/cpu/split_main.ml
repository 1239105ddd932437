let seconds = float_of_string Sys.argv.(1)
let () = ignore (Sys.opaque_identity (
  Split.in_ocaml seconds + Split.in_callback seconds + Split.in_c seconds
  + Split.in_noalloc seconds + Split.in_many_arguments seconds
  + Split.in_thread seconds))
