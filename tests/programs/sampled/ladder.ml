(* Allocates under 3,000 frames of recursion through three functions, one of them optional. *)
let rec first n = if n = 0 then (Work.steps 100_000; 0) else 1 + second n
and[@inline never] second n = 1 + if n mod 400 = 0 then detour n else third n
and[@inline never] detour n = 1 + third n
and[@inline never] third n = 1 + first (n - 1)

let[@inline never] outermost () = 1 + first 1000
let () = print_int (outermost ())
