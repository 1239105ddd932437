(* fibers HOW COUNT: starts so many fibers, each of which performs an effect. *)
open Effect.Deep

type _ Effect.t += Stop : unit Effect.t | Unknown : unit Effect.t

let how = Sys.argv.(1)
let count = int_of_string Sys.argv.(2)
let waiting : (unit, unit) continuation Queue.t = Queue.create () (* @waiting *)
let recent : (unit, unit) continuation option array = Array.make 20_000 None

let[@inline never] work payload =
  (try Effect.perform Unknown with Effect.Unhandled _ -> ());
  Effect.perform Stop; (* @perform *)
  ignore (Sys.opaque_identity payload)

let handle i (k : (unit, unit) continuation) =
  match how with
  | "drop-young" -> ()
  | "drop-beside-garbage" -> for j = 1 to 1000 do ignore (Sys.opaque_identity (i, j, j)) done
  | "drop-old" -> recent.(i mod Array.length recent) <- Some k
  | "suspend" | "hold" -> Queue.push k waiting
  | _ -> ( try discontinue k Exit with Exit -> ())

let[@inline never] start i payload =
  try_with work payload
    { effc = (fun (type a) (e : a Effect.t) ->
          match e with Stop -> Some (fun (k : (a, _) continuation) -> handle i k) | _ -> None) }

let is_holding = Atomic.make false

let[@inline never] hold_in_domain () =
  let local = List.init 7000 Fun.id in
  Atomic.set is_holding true;
  while true do ignore (Sys.opaque_identity (ref local)) done

let () =
  for i = 1 to count do
    start i (if how = "hold" then List.init 1000 Fun.id else []);
    if i mod 2000 = 0 then (Gc.major (); Unix.sleepf 0.005)
  done;
  if how = "hold" then begin
    ignore (Domain.spawn hold_in_domain);
    while not (Atomic.get is_holding) do Unix.sleepf 0.001 done;
    print_endline "ready";
    ignore (input_line stdin)
  end
