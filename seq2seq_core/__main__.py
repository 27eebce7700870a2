from seq2seq_core.cli import main

main()
