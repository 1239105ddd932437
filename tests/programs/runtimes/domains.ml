external be_late : unit -> unit = "everything_be_late" [@@noalloc]

let await flag = while not (Atomic.get flag) do Domain.cpu_relax () done

(* One domain stops the world, another is 0.4 s late for that, and this one waits with [wait]. *)
let stand_still wait =
  let is_waiting = Atomic.make false and is_late = Atomic.make false in
  let is_over = Atomic.make false in
  let late = Domain.spawn (fun () -> await is_waiting; Atomic.set is_late true; be_late ()) in
  let leader = Domain.spawn (fun () -> await is_late; Gc.minor (); Atomic.set is_over true) in
  Atomic.set is_waiting true;
  wait is_over;
  List.iter Domain.join [ leader; late ]

type _ Effect.t += Unheard : unit Effect.t

let () =
  (try Effect.perform Unheard with Effect.Unhandled _ -> ());
  match Sys.argv.(1) with
  | "blocked" -> stand_still ignore
  | "spinning" -> stand_still await
  | "joined" -> Domain.join (Domain.spawn (fun () -> Work.steps 1_000_000))
  | "unjoined" ->
      let has_started = Atomic.make false in
      ignore (Domain.spawn (fun () -> Atomic.set has_started true; Unix.sleep 1000));
      await has_started;
      Everything.finish "return"
  | ending -> Everything.finish ending
