import java.net.MalformedURLException;
import java.net.URI;
import java.util.List;
import java.util.StringTokenizer;
import javax.xml.ws.WebServiceException;
import workers.Field;
import workers.Work;
import workers.Workers;
import workers.WorkersFault_Exception;
import workers.WorkersService;

/** Counts words for the server whose URL is the argument, over SOAP. The package `workers` is what wsimport makes. */
public final class Worker {
    private Worker() {}

    private static void carryOut(Workers server, Work work) throws WorkersFault_Exception {
        Field text = work.getInput().get(0);
        if (text.getText() == null) {
            server.fail(work.getLease(), "NotText", "the text has control characters", null, null);
            return;
        }
        int count = new StringTokenizer(text.getText()).countTokens();
        if (count == 0) {
            server.fail(work.getLease(), "NoWords", "the text has no words", null, null);
            return;
        }
        Field words = new Field();
        words.setName("words");
        words.setText(Integer.toString(count));
        server.complete(work.getLease(), List.of(words));
    }

    public static void main(String[] arguments) throws InterruptedException, MalformedURLException {
        Workers server = new WorkersService(URI.create(arguments[0] + "/workers?wsdl").toURL()).getWorkersSoap11();
        while (true) {
            try {
                Work work = server.take("countWords", 30000L, "java");
                if (work != null) {
                    carryOut(server, work);
                }
            } catch (WorkersFault_Exception | WebServiceException failure) {
                // Work whose answer was lost comes back when its lease runs out.
                System.err.println(failure.getMessage());
                Thread.sleep(1000);
            }
        }
    }
}
