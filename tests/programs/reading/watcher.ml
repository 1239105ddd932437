let shutdown : unit Promises.t = Promises.create ()

let[@inline never] watch () =
  Promises.on_success shutdown ignore (* @watch *);
  ignore (Sys.opaque_identity ())
