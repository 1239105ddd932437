(* Sources of GC work that can each be left out. Usage: gc_sources ROUNDS SOURCE=AMOUNT...
   Each round runs every source for its amount. Each source is a module, which blame is read by. *)

let keep x = ignore (Sys.opaque_identity x)

(* Triples that die at once. *)
module Churn = struct
  let run amount =
    for i = 1 to amount do
      keep (i, i, i)
    done
end

(* Pairs that stay for 200,000 more. *)
module Ring = struct
  let slots = lazy (Array.make 200_000 (0, 0))
  let next = ref 0

  let run amount =
    let slots = Lazy.force slots in
    for i = 1 to amount do
      slots.(!next) <- (i, i);
      next := (!next + 1) mod Array.length slots
    done
end

(* Records of 41 words that stay for 2,000 more: promoted, and then soon dead. *)
module Window = struct
  let slots = lazy (Array.make 2_000 [||])
  let next = ref 0

  let run amount =
    let slots = Lazy.force slots in
    for i = 1 to amount do
      slots.(!next) <- Array.make 40 i;
      next := (!next + 1) mod Array.length slots
    done
end

(* Updates to a persistent map of 20,000 keys. *)
module Tree = struct
  module Ints = Map.Make (Int)

  let map = ref Ints.empty
  let key = ref 1

  let run amount =
    for i = 1 to amount do
      key := !key * 48271 mod 0x7fffffff;
      map := Ints.add (!key mod 20_000) i !map
    done
end

(* Strings of 8 kB, born in the major heap and dead at once. *)
module Large = struct
  let run amount =
    for _ = 1 to amount do
      keep (Bytes.create 8192)
    done
end

(* Bigarrays of 64 kB, dead at once. *)
module Bigarrays = struct
  let run amount =
    for _ = 1 to amount do
      keep Bigarray.(Array1.create char c_layout 65536)
    done
end

(* A whole major collection every [amount] rounds. *)
module Explicit = struct
  let rounds = ref 0

  let run amount =
    incr rounds;
    if !rounds mod amount = 0 then Gc.full_major ();
    keep amount
end

(* [amount] lists of 1,000 pairs, built once and kept: the rest of a program's data. *)
module Resident = struct
  let data = ref [||]

  let run amount =
    if Array.length !data = 0 then data := Array.init amount (fun _ -> List.init 1000 (fun i -> (i, i)))
end

(* Bindings in a hash table that is emptied at 150,000. *)
module Table = struct
  let table = Hashtbl.create 16

  let run amount =
    for i = 1 to amount do
      if Hashtbl.length table = 150_000 then Hashtbl.reset table;
      Hashtbl.add table (Hashtbl.length table) (string_of_int i)
    done
end

(* Closures that wait in a queue behind 30,000 others. *)
module Jobs = struct
  let queue = Queue.create ()

  let run amount =
    for i = 1 to amount do
      Queue.push (fun () -> i + amount) queue;
      if Queue.length queue > 30_000 then keep (Queue.pop queue ())
    done
end

(* A list that is built, sorted and dropped. *)
module Sorting = struct
  let run amount = keep (List.sort compare (List.init amount (fun i -> i * 7919 mod 1009)))
end

(* Text in a buffer that grows from nothing. *)
module Text = struct
  let run amount =
    let buffer = Buffer.create 16 in
    for _ = 1 to amount do
      Buffer.add_string buffer "a line of some text\n"
    done;
    keep (Buffer.contents buffer)
end

let sources =
  [ ("Churn", Churn.run); ("Ring", Ring.run); ("Window", Window.run); ("Tree", Tree.run);
    ("Large", Large.run); ("Bigarrays", Bigarrays.run); ("Explicit", Explicit.run);
    ("Resident", Resident.run); ("Table", Table.run); ("Jobs", Jobs.run);
    ("Sorting", Sorting.run); ("Text", Text.run) ]

let () =
  let parse word = Scanf.sscanf word "%s@=%d" (fun name amount -> (List.assoc name sources, amount)) in
  let chosen = List.map parse (List.tl (List.tl (Array.to_list Sys.argv))) in
  for _ = 1 to int_of_string Sys.argv.(1) do
    List.iter (fun (run, amount) -> run amount) chosen
  done
