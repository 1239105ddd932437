(* Does a round of work for each line that it reads, and then answers "done". With the argument
   "forever" it reads nothing, and does rounds with a short rest between them.

   A round allocates [rows] list cells that die young, and [kept] that live for a while. A line may
   also say "hoard", to keep [hoarded] cells, "release" to drop them, "spin" to compute,
   "collect" to do nothing but that, or "clock" for the microseconds of CPU time in all and in
   "collect". *)

let setting name default = Option.fold ~none:default ~some:int_of_string (Sys.getenv_opt name)
let rows = setting "ROWS" 1_000_000
let kept = setting "KEPT" 30_000
let hoarded = 1_000_000
let cache = Array.make 8 []
let treasure = ref []
let collecting_s = ref 0.
let last_row = ref []

let[@inline never] churn () =
  for i = 1 to rows do
    last_row := Sys.opaque_identity [ i ] (* @churn *)
  done

let[@inline never] rec remember count cells =
  if count = 0 then cells else remember (count - 1) (count :: cells) (* @remember *)

let[@inline never] rec hoard count cells =
  if count = 0 then cells else hoard (count - 1) (count :: cells) (* @hoard *)

let[@inline never] rec spin count sum = if count = 0 then sum else spin (count - 1) (sum + count)

let round number =
  churn ();
  cache.(number mod Array.length cache) <- remember kept []

let obey number = function
  | "hoard" ->
      treasure := hoard hoarded [];
      Gc.full_major ()
  | "release" ->
      treasure := [];
      Gc.full_major ()
  | "spin" -> ignore (Sys.opaque_identity (spin 100_000_000 0))
  | "collect" ->
      let before = Sys.time () in
      Gc.full_major ();
      collecting_s := !collecting_s +. (Sys.time () -. before)
  | "clock" -> Printf.printf "%.0f %.0f " (1e6 *. Sys.time ()) (1e6 *. !collecting_s)
  | "counters" ->
      Gc.minor ();
      let stat = Gc.quick_stat () in
      Printf.printf "%.0f %.0f %d %d " stat.minor_words stat.promoted_words stat.minor_collections
        stat.heap_words
  | _ -> round number

let () =
  Printf.printf "%d\n%!" (Unix.getpid ());
  try
    for number = 1 to max_int do
      if Array.length Sys.argv > 1 && Sys.argv.(1) = "forever" then begin
        round number;
        Unix.sleepf 0.02
      end
      else begin
        obey number (read_line ());
        print_endline "done"
      end
    done
  with End_of_file -> exit 3
