(** For any other thread or domain to call first. *)
val ignore_requests : unit -> unit

val run : unit -> unit
