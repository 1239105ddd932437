let () = Dynlink.loadfile Sys.argv.(1); Work.steps 1000
