<shop><title>Stock</title><item id="1"><size>4</size></item><item id="2"><size>5</size><size>6</size></item></shop>
