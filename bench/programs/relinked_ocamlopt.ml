(* ocamlopt itself, linked again from compiler-libs so that Gc.Memprof can be switched on in it. *)

let () = exit (Optmaindriver.main Sys.argv Format.err_formatter)
