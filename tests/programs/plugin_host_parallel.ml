(* Another domain runs OCaml code all the while that the plugin is patched. *)
let () =
  let is_loaded = Atomic.make false in
  let other = Domain.spawn (fun () ->
    while not (Atomic.get is_loaded) do ignore (Sys.opaque_identity (ref 0)) done) in
  Dynlink.loadfile Sys.argv.(1);
  Atomic.set is_loaded true;
  Domain.join other;
  Work.steps 1000
