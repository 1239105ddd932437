(** A made-up library of documents: the same on every run and with every compiler. *)

(** The text of that document. Each belongs to a topic, whose words it favours. *)
val document : int -> string

val topic : int -> int
