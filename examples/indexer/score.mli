(** Compares documents by the cosine of their tf-idf vectors. *)

(** For each document, the other one that is most like it. *)
val nearest : Index.t -> documents:int -> terms:int -> int array
