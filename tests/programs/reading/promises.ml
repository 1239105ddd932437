(* Stands for a library that is installed, and that allocates for its callers. *)
type 'a t = { mutable callbacks : ('a -> unit) list }

let create () = { callbacks = [] }
let[@inline never] on_success promise callback = promise.callbacks <- callback :: promise.callbacks
