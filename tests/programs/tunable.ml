(* Its blocks outlive a default minor heap but not a larger one, so that it spends most of its time
   collecting. Each run adds its OCAMLRUNPARAM and its input to the file "runs". *)
let variable = Sys.getenv_opt "OCAMLRUNPARAM"

let log () =
  let input = try input_line stdin with End_of_file -> "" in
  let out = open_out_gen [ Open_append; Open_creat ] 0o644 "runs" in
  Printf.fprintf out "%s %s\n" (Option.value variable ~default:"unset") input;
  close_out out

let churn () =
  for _ = 1 to 100 do
    let cells = ref [] in
    for i = 1 to 50_000 do
      cells := i :: !cells
    done;
    ignore (Sys.opaque_identity !cells)
  done

(* A few dozen minor collections, with nothing to promote. *)
let calm () =
  for i = 1 to 100_000_000 do
    if Sys.opaque_identity i land 31 = 0 then ignore (Sys.opaque_identity (ref i))
  done

let spin () =
  for i = 1 to 200_000_000 do
    ignore (Sys.opaque_identity i)
  done

let buffers () =
  let kept = Array.init 100_000 ref in
  for _ = 1 to 600 do
    ignore (Sys.opaque_identity Bigarray.(Array1.create char c_layout 200_000))
  done;
  ignore (Sys.opaque_identity kept)

let () =
  log ();
  print_endline "noise";
  prerr_endline "noise";
  let control = Gc.get () in
  match Sys.argv.(1) with
  | "plain" -> churn ()
  | "spin" -> spin ()
  | "calm" -> calm ()
  | "buffers" -> buffers ()
  | "bossy" ->
      Gc.set { control with minor_heap_size = 131072 };
      churn ()
  | "polite" ->
      if variable = None then Gc.set { control with custom_minor_ratio = 77 };
      churn ()
  | "fragile" -> if variable = None then churn () else exit 3
  | "cached" ->
      if not (Sys.file_exists "done") then churn ();
      close_out (open_out "done")
  | "stalls" ->
      if variable = None then churn ()
      else (
        close_out (open_out "stalled");
        Unix.sleep 600)
  | mode -> failwith mode
