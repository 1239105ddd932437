open Effect.Deep

type _ Effect.t += Count : unit Effect.t

let count = ref 0
let rec deep n = if n = 0 then (Effect.perform Count; []) else n :: deep (n - 1)

let effc (type a) (e : a Effect.t) =
  match e with
  | Count -> Some (fun (k : (a, _) continuation) -> incr count; continue k ())
  | _ -> None

let () =
  for _ = 1 to 50_000 do
    let length = List.length (try_with deep 300 { effc }) in
    count := !count + length
  done;
  print_int !count
