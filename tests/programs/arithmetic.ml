(* Every way to allocate, each on a line of its own, [runs] times. *)
let runs = 20_000
let keep x = ignore (Sys.opaque_identity x)
let one = Sys.opaque_identity 1

(* Flambda would make these static if they were unconditional. *)
let small_at_start = if one > 0 then (one, one) else exit 1 (* @initialiser_pair *)
let large_at_start = if one > 0 then (one, one, one, one, one, one) else exit 1 (* @initialiser_six *)

external seven : int -> int -> int -> int -> int -> int -> int -> int array = "none" "stub_seven"
external halve : (float[@unboxed]) -> (float[@unboxed]) = "none" "stub_halve"
external raise_from_c : unit -> unit = "stub_raise"
external around : (unit -> unit) -> Obj.t = "stub_around"
external many : int -> unit = "stub_many"
external custom : unit -> Obj.t = "stub_custom"
external unmarshal : bytes -> int -> 'a = "caml_input_value_from_bytes"

let[@inline never] cons x l = x :: l (* @cons *)
let[@inline never] box x = x +. 1. (* @float *)
let[@inline never] box64 x = Int64.of_int x (* @int64 *)
let[@inline never] wide x = (x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x) (* @wide *)

let[@inline never] combined x =
  let a = Some x in (* @combined_some *)
  let b = (a, x, x) in (* @combined_triple *)
  (a, b, x, x, x) (* @combined_five *)

let[@inline always] inlined x = (x, x) (* @inlined *)
let[@inline never] first_user x = inlined x
let[@inline never] second_user x = inlined (x + 1)
let[@inline never] called_back () = keep (ref one) (* @callback *)

(* Floats stay in registers across an allocation, and so across a sample. *)
let[@inline never] float_sum () =
  let a = ref 0. and b = ref 0. and c = ref 0. in
  for i = 1 to runs do
    a := !a +. 1.; b := !b +. 2.; c := !c +. 3.;
    keep (i, i) (* @between_floats *)
  done;
  truncate (!a +. !b +. !c)

let short_message = Marshal.to_bytes (List.init 10 Fun.id) [] (* @short_message *)
let long_message = Marshal.to_bytes (List.init 5000 Fun.id) [] (* @long_message *)

let[@inline never] from_c i =
  keep (Array.make 10 i); (* @array_minor *)
  keep (Array.make 1000 i); (* @array_major *)
  keep (Bytes.create 100); (* @bytes_minor *)
  keep (Bytes.create 10_000); (* @bytes_major *)
  keep (unmarshal short_message 0); (* @marshal_minor *)
  assert ((seven 1 2 3 4 5 6 i).(6) = i); (* @stack_arguments *)
  assert (halve (float (2 * i)) = float i); (* @float_result *)
  (try raise_from_c () with Not_found -> ()); (* @raises *)
  keep (around called_back); (* @around *)
  keep (custom ()) (* @custom *)

let[@inline never] rarely () =
  keep (unmarshal long_message 0); (* @marshal_major *)
  many 200_000 (* @many *)

let () =
  for i = 1 to runs do
    keep (cons i []); keep (box 1.); keep (box64 i); keep (wide i); keep (combined i);
    keep (first_user i); keep (second_user i);
    from_c i
  done;
  for _ = 1 to 10 do rarely () done;
  assert (float_sum () = 6 * runs);
  keep small_at_start; keep large_at_start
