(* Four threads do 1,000,000 steps of Work in all, and give way to each other in every manner. *)
let[@inline never] worker number =
  let input, output = Unix.pipe () and byte = Bytes.create 1 in
  for _ = 1 to 250 do
    Work.steps 1000;
    if number land 1 = 0 then Thread.yield ()
    else begin
      ignore (Unix.write output byte 0 1);
      ignore (Unix.read input byte 0 1);
      ignore (Unix.gettimeofday ());
      ignore (Sys.opaque_identity (Unix.fstat input)) (* @after_blocking *)
    end
  done

let () =
  List.iter Thread.join (List.init 4 (Thread.create worker));
  (* One is still allocating at exit. *)
  ignore (Thread.create (fun () -> while true do ignore (Sys.opaque_identity (ref 0)) done) ()); (* @endless *)
  Thread.yield ()
