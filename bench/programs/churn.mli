(** Allocates that many pairs, which die at once, and does nothing else. *)
val pairs : int -> unit
