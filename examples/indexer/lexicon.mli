(** Splits text into words, and numbers each distinct word from 0. *)

type t

val create : unit -> t
val size : t -> int

(** Calls the function with the number of each word of the text, in order. *)
val iter_terms : t -> (int -> unit) -> string -> unit
