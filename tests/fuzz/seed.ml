(* Does a little of everything that gcblame records. Given a file name, it then saves there the
   memory that it shares with the recorder. *)

let[@inline] pair i = (Some i, float i)
let[@inline never] add a b = [ a + b ]
let kept = ref []

let work rounds =
  for i = 1 to rounds do
    let young = Sys.opaque_identity (pair i, List.map (add i) [ 1; 2 ], String.make 3 'x') in
    if i mod 8 = 0 then kept := young :: !kept;
    if i mod 500 = 0 then ignore (Bytes.create 5000, Bigarray.(Array1.create char c_layout 9000))
  done;
  Gc.full_major ();
  Gc.compact ()

let rec find_shared maps =
  match String.split_on_char ' ' (input_line maps) with
  | range :: fields when List.mem "/memfd:gcblame" fields ->
    Scanf.sscanf range "%x-%x" (fun low high -> (low, high - low))
  | _ -> find_shared maps

let save_shared path =
  let start, size = find_shared (open_in "/proc/self/maps") in
  let copy = Bytes.create size and memory = open_in_bin "/proc/self/mem" in
  Gc.major ();
  seek_in memory start;
  really_input memory copy 0 size;
  output_bytes (open_out_bin path) copy

let () =
  work 3000;
  if Array.length Sys.argv > 1 then save_shared Sys.argv.(1)
