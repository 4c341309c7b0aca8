package main

func Example() {
	main()
	// Output: tag 7: hello, weft
}
