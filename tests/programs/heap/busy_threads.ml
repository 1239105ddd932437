let () = Busy.main (fun work -> ignore (Thread.create work ()))
