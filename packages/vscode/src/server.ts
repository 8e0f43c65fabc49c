/** The server's process. The client names the transport on the command line. */
import { serve } from "@nodemix/language-server/server";

serve();
