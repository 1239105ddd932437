(** How often each term occurs in each document. *)

type t

val create : documents:int -> t

(** Notes one more occurrence. *)
val add : t -> document:int -> int -> unit

val count : t -> document:int -> int -> int

(** The distinct terms of a document. *)
val terms : t -> document:int -> int list
