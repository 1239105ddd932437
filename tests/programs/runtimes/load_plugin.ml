let () = if Sys.argv.(1) = "all" then Dynlink.loadfile Sys.argv.(2)
