(* A million of each kind of box, of plain blocks of the same sizes, and of partial applications. *)

let keep x = ignore (Sys.opaque_identity x)
let[@inline never] half i = float_of_int i /. 2. (* @float *)
let[@inline never] wide i = Int64.of_int i (* @int64 *)
let[@inline never] narrow i = Int32.of_int i (* @int32 *)
let[@inline never] native i = Nativeint.of_int i (* @nativeint *)
let[@inline never] plain i = Some i (* @plain *)
let[@inline never] partial f i = keep (f i); i (* @partial *)

let () =
  for i = 1 to 1_000_000 do
    keep (half i);
    keep (wide i);
    keep (narrow i);
    keep (native i);
    keep (plain i);
    keep (partial (Sys.opaque_identity (fun a b -> a + b)) i)
  done
