let () = Everything.finish Sys.argv.(1)
