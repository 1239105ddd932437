open Effect.Deep

type _ Effect.t += Pause : unit Effect.t

let[@inline never] in_a_fiber run =
  try_with run () { effc = fun (type a) (e : a Effect.t) ->
    match e with Pause -> Some (fun (k : (a, unit) continuation) -> continue k ()) | _ -> None };
  1

let seconds = float_of_string Sys.argv.(1)
let[@inline never] innermost run () = Effect.perform Pause; ignore (Sys.opaque_identity (run ()))
let[@inline never] nested run = 1 + in_a_fiber (fun () -> ignore (in_a_fiber (innermost run) + 1))
let[@inline never] in_fiber () = 1 + nested (fun () -> Split.in_ocaml seconds)
let[@inline never] callback_in_fiber () = 1 + nested (fun () -> Split.in_callback seconds)
let[@inline never] noalloc_in_fiber () = 1 + nested (fun () -> Split.in_noalloc seconds)
let[@inline never] in_domain () = 1 + Split.in_ocaml seconds

let () = ignore (Sys.opaque_identity (
  in_fiber () + callback_in_fiber () + noalloc_in_fiber () + Domain.join (Domain.spawn in_domain)))
