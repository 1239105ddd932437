(** What the garbage collector costs, from inside the program.

    Linking this library is enough: timing starts with the process, and needs no other process and
    no preloaded library. It never changes when a collection happens.

    {[
      let stat = Gcblame.stat () in
      Printf.printf "GC took %.0f%% of CPU\n" (100. *. stat.share_of_cpu)
    ]}

    It is for native executables: there is no bytecode archive and no plugin. *)

(** {1 Figures} *)

type phases = {
  minor : float;
  mark : float;
  sweep : float;
  compact : float;
  sync : float;  (** Gathering domains for a stop-the-world section, and waiting in it. *)
  other : float;  (** The collector's bookkeeping between those. *)
}
(** Seconds of CPU time, on all domains. *)

type percentiles = { p50 : float; p99 : float; max : float }
(** Seconds of wall time, to within 7%. *)

type totals
(** What {!diff} needs of a {!type-stat}. *)

type stat = private {
  cpu_s : float;  (** User and system time of all threads, the collector's included. *)
  gc_cpu_s : float;  (** The sum of the phases. OCaml finalisers and alarms are not part of it. *)
  share_of_cpu : float;  (** [gc_cpu_s /. cpu_s], from 0 to 1. *)
  phases_s : phases;
  minor_collections : int;
  major_cycles : int;  (** Those that have finished. *)
  compactions : int;
  pauses : int;  (** A stop-the-world section is one pause, however many domains it stops. *)
  pause_s : percentiles option;  (** [None] if there was no pause. *)
  totals : totals;
}
(** The figures of the whole process, over some span of time. *)

val stat : unit -> stat
(** The figures since the process began; after [Unix.fork], since the parent began, as in
    [Gc.stat]. It does not walk the heap or collect, and allocates a few hundred minor words. *)

val diff : earlier:stat -> stat -> stat
(** [diff ~earlier later] has the figures between two calls of {!val-stat}.
    @raise Invalid_argument if [later] was taken first. *)

val pp : Format.formatter -> stat -> unit
(** One line for a log. *)

(** {1 Measuring a call} *)

type measurement = {
  gc : stat;  (** Of the whole process, while the call ran. *)
  minor_words : int;
  promoted_words : int;
  direct_major_words : int;  (** Allocated straight in the major heap. *)
}
(** Words include headers. They are exact, and are those of the calling domain with all its
    threads. Promoted words include blocks from before the call, and 300 words of [measure]'s own. *)

val measure : (unit -> 'a) -> 'a * measurement
(** [measure f] calls [f ()]. Calls may nest, and an exception passes through. *)

(** {1 The start of a major cycle} *)

type alarm

val create_start_alarm : (unit -> unit) -> alarm
(** [create_start_alarm f] calls [f ()] once for each major cycle that starts from now on, at the
    next safe point, and before that cycle's [Gc.create_alarm] functions.

    Like a finaliser, [f] runs on the domain that created the alarm, for as long as that domain
    lives; it may allocate, it does not interrupt another alarm, and an exception from it interrupts
    whatever the program was doing. Of the cycles that start while alarms are running, only the first
    is announced, so that an alarm cannot keep the program from resuming. *)

val delete_alarm : alarm -> unit
(** Stops the calls. It may be called more than once, from any domain, and from the alarm itself. *)
