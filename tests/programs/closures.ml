(* Writes a closure to a file, or reads it back and calls it. Any run can read another's. *)

let[@inline never] pair_with n = Sys.opaque_identity (fun m -> (n, m))

let () =
  match Sys.argv with
  | [| _; "write"; path |] ->
      let file = open_out_bin path in
      Marshal.to_channel file (pair_with 4) [ Closures ];
      close_out file
  | [| _; _; path |] ->
      let n, m = (Marshal.from_channel (open_in_bin path) : int -> int * int) 2 in
      Printf.printf "%d%d" n m
  | _ -> exit 2
